#include "csv_fields.h"

#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void write_csv_text(FILE *stream, const char *text)
{
    static const text_replacements doubled_quotes = {['"'] = "\"\""};
    /* Where a spreadsheet splits at semicolons, one could start a formula in mid-field. */
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    char first = text[strspn(text, " ")];
    fputs(quote, stream);
    if (first && strchr("=+-@", first))
        fputc('\'', stream);
    text_print_replacing(stream, text, doubled_quotes);
    fputs(quote, stream);
}

void write_exact_number(FILE *stream, double number)
{
    if (isnan(number))
        return;
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", number);
    if (strtod(digits, NULL) != number)
        snprintf(digits, sizeof digits, "%.17g", number);
    fputs(digits, stream);
}
