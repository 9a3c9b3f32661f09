#include "text.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The length of the character at `text`, or 0 if it is not UTF-8, of which jansson is the judge. */
static size_t character_length(const unsigned char *text)
{
    if (*text < 0x80)
        return 1;
    size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    json_t *valid = json_stringn((const char *)text, strnlen((const char *)text, length));
    json_decref(valid);
    return valid ? length : 0;
}

static bool is_control(const unsigned char *text)
{
    return *text < 0x20 || *text == 0x7f || (text[0] == 0xc2 && text[1] < 0xa0);
}

static text_replacements NO_REPLACEMENTS;

static void write_byte(FILE *stream, unsigned char byte, text_replacements replacements)
{
    if (replacements[byte])
        fputs(replacements[byte], stream);
    else
        fputc(byte, stream);
}

static void write_escaped(FILE *stream, const char *text, bool keep_controls,
                          text_replacements replacements)
{
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t length = character_length(next);
        if (length > 0 && (keep_controls || !is_control(next))) {
            for (; length > 0; length--)
                write_byte(stream, *next++, replacements);
        } else {
            write_byte(stream, '\\', replacements);
            fprintf(stream, "x%02x", *next++);
        }
    }
}

void text_print(FILE *stream, const char *text)
{
    write_escaped(stream, text, false, NO_REPLACEMENTS);
}

void text_print_replacing(FILE *stream, const char *text, text_replacements replacements)
{
    write_escaped(stream, text, false, replacements);
}

json_t *text_json(const char *text)
{
    char *escaped = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&escaped, &length);
    if (!stream)
        return json_null();
    write_escaped(stream, text, true, NO_REPLACEMENTS);
    fclose(stream);
    json_t *string = json_stringn(escaped, length);
    free(escaped);
    return string;
}
