#include "common/kube/list.h"

#include "tests/unit/common/check.h"

Test(list, only_the_lists_own_token_is_read_ahead)
{
    static const struct {
        const char *body, *token;
    } cases[] = {
        {"{\"metadata\":{\"continue\":\"next\"},\"items\":[{\"cut", "next"},
        {"{\"metadata\":{\"continue\":\"\"},\"items\":[]}", "none"},
        {"{\"kind\":\"List\",\"items\":[],\"metadata\":{\"continue\":\"late\"}}", "late"},
        {"{\"a\":{\"b\":1,\"items\":[],\"metadata\":{\"continue\":\"inner\"}}}", "none"},
        {"{\"a\":1,\"items\":[{\"b\":[],\"metadata\":{\"continue\":\"item\"}}]}", "none"},
        {"{\"a\":{\"metadata\":{\"continue\":\"inner\"},\"items\":[]}}", "none"},
        {"<html>", "none"},
        {"", "none"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->body, text_or(list_peek_token(scratch(), row->body), "none"), row->token);
}
