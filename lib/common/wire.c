#include "common/wire.h"

#include <stdint.h>

#include "common/text.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void encode_base64(const char *data, size_t size, struct bytes *output)
{
    for (size_t at = 0; at < size; at += 3) {
        size_t taken = size - at < 3 ? size - at : 3;
        char *digits = bytes_extend(output, 4);
        uint32_t bits = 0;

        for (size_t i = 0; i < taken; i++)
            bits |= (uint32_t)(uint8_t)data[at + i] << (16 - 8 * i);
        memset(digits, '=', 4);
        for (size_t i = 0; i <= taken; i++)
            digits[i] = alphabet[bits >> (18 - 6 * i) & 63];
    }
}

static bool decode_base64(const char *text, struct bytes *output)
{
    uint32_t bits = 0;
    int count = 0;

    for (; *text && *text != '='; text++) {
        const char *digit = strchr(alphabet, *text);

        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        count += 6;
        if (count >= 8) {
            count -= 8;
            *bytes_extend(output, 1) = (char)(bits >> count);
        }
    }
    return count < 6 && text[strspn(text, "=")] == '\0';
}

json_t *wire_from_bytes(const char *data, size_t size)
{
    AUTO_BYTES struct bytes encoded = {0};

    if (size == 0)
        return json_string("");
    if (!memchr(data, '\0', size) && text_is_utf8(data, size))
        return json_stringn_nocheck(data, size);
    encode_base64(data, size, &encoded);
    return json_pack("{s:s}", "base64", encoded.data);
}

bool wire_to_bytes(const json_t *value, struct bytes *output)
{
    if (json_is_string(value)) {
        bytes_add(output, json_string_value(value), json_string_length(value));
        return true;
    }
    const char *encoded = json_string_value(json_object_get(value, "base64"));
    return encoded && json_object_size(value) == 1 && decode_base64(encoded, output);
}

json_t *wire_from_strings(const struct bytes *list)
{
    json_t *array = json_array();

    STRINGS_FOREACH(string, list)
        json_array_append_new(array, wire_from_bytes(string, strlen(string)));
    return array;
}

bool wire_to_strings(const json_t *array, struct bytes *list)
{
    size_t index;
    const json_t *value;

    json_array_foreach(array, index, value) {
        size_t start = list->size;

        if (!wire_to_bytes(value, list) || strlen(bytes_text(list) + start) != list->size - start)
            return false;
        bytes_add(list, "", 1);
    }
    return json_is_array(array);
}

static int append(const char *data, size_t size, void *output)
{
    bytes_add(output, data, size);
    return 0;
}

void wire_add_json(const json_t *value, size_t flags, struct bytes *output)
{
    json_dump_callback(value, append, output,
                       JSON_COMPACT | JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY | flags);
}

static bool needs_no_escapes(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || text[i] > '~' || text[i] == '"' || text[i] == '\\')
            return false;
    return true;
}

void wire_add_string(const char *string, struct bytes *output)
{
    size_t size = strlen(string);

    if (needs_no_escapes(string, size)) {
        char *quoted = bytes_extend(output, size + 2);

        memcpy(quoted + 1, string, size + 1);
        quoted[0] = quoted[size + 1] = '"';
        return;
    }
    json_auto_t *encoded = wire_from_bytes(string, size);
    wire_add_json(encoded, 0, output);
}

void wire_encode(const json_t *message, struct bytes *output)
{
    wire_add_json(message, 0, output);
    bytes_add(output, "", 1);
}
