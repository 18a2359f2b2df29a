/* The floor of reading a YAML file: libyaml's events, and nothing done with them. */
#include <stdbool.h>
#include <yaml.h>

int main(int argc, char **argv)
{
    yaml_parser_t parser;
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_file(&parser, file);
    bool ended = false;
    for (yaml_event_t event; !ended && yaml_parser_parse(&parser, &event);
         yaml_event_delete(&event))
        ended = event.type == YAML_STREAM_END_EVENT;
    yaml_parser_delete(&parser);
    fclose(file);
    return !ended;
}
