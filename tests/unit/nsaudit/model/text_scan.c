#include "cmd/nsaudit/model/text_scan.h"

#include "common/base/buf.h"

#include <criterion/criterion.h>

Test(text_scan, names_are_found_in_text)
{
    static const struct {
        const char *text, *found;
    } cases[] = {
        {"http://web.shop.svc:80/a", "shop/web"},
        {"db-0.db.shop.svc.cluster.local,db.blog.svc.example.", "shop/db blog/db"},
        {"*.web.shop.svc $(POD).db.shop.svc", "shop/web shop/db"},
        {"\"a\\nweb.shop.svc\"", "shop/web"},
        {"shop/web --to blog/db:80 a=shop/db \"b\":\"blog/web\"",
         "shop/web blog/db shop/db blog/web"},
        {"see shop/web, a: shop/web/b, a: /shop/web, a: shop/web$X, a:80/web", ""},
        {"nc -z db.shop 80; nslookup web.shop; cat -n app.shop", "shop/db shop/web"},
        {"pg://user:word@db.shop/orders me@web.shop", "shop/db"},
        {"web..svc", "/web"},
        {"http://web.shop/a db-0.db.shop:5432", "shop/web shop/db"},
        {"host: db.shop\r\n\"Address\": \"web.shop\"", "shop/db shop/web"},
        {"DB_HOST=db.shop run --server web.shop --file app.shop", "shop/db shop/web"},
        {"--dns-names=web,web.shop,web.blog.svc --label=a,db.shop", "shop/web blog/web"},
        {"host: /web.shop, host web.shop, host: web.shop/a, host: a\nweb.shop", ""},
        {"user == 'system:serviceaccount:shop:app'", "shop/app"},
        {"system:serviceaccounts:shop", "shop/"},
        {"cluster.local/ns/shop/sa/app", "shop/app"},
        {"web.shop web.svc web.shop.svcs /srv/web.shop:80 http://web.shop@host", ""},
        {"web.$NS.svc web.${NS}.svc web.NAMESPACE.svc ${A}web.shop.svc $(A)-web.shop.svc", ""},
        {"system:serviceaccount:shop:app-* system:serviceaccount:$NS:app", ""},
        {"# web.shop.svc\n  // web.shop.svc\na: 1 # web.shop.svc\nb: db.shop.svc", "shop/db"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct mentions mentions = mentions_find(arena, row->text, false);
        struct buf found = buf_new(arena);
        FOR_EACH (mention, &mentions) {
            buf_separate(&found, " ");
            buf_format(&found, "%.*s/%.*s", (int)mention->namespace.length,
                       row->text + mention->namespace.start, (int)mention->name.length,
                       row->text + mention->name.start);
        }
        cr_expect(text_equal(buf_text(&found), row->found), "'%s' in %s", buf_text(&found),
                  row->text);
    }
    arena_free(arena);
}
