/* <string.h> and <ctype.h> for the windowed board, under picolibc's headers. */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uint32_t __attribute__((may_alias)) Word;

void *memcpy(void *to, const void *from, size_t count)
{
    size_t i = 0;
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(Word) == 0)
        for (; i + sizeof(Word) <= count; i += sizeof(Word))
            *(Word *)((char *)to + i) = *(const Word *)((const char *)from + i);
    for (; i < count; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memmove(void *to, const void *from, size_t count)
{
    if ((uintptr_t)to - (uintptr_t)from >= count)
        return memcpy(to, from, count);
    while (count--)
        ((char *)to)[count] = ((const char *)from)[count];
    return to;
}

void *memset(void *to, int byte, size_t count)
{
    while (count--)
        ((char *)to)[count] = (char)byte;
    return to;
}

int memcmp(const void *first, const void *second, size_t count)
{
    for (const unsigned char *a = first, *b = second; count--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

void *memchr(const void *bytes, int wanted, size_t count)
{
    for (const char *at = bytes; count--; at++)
        if (*at == (char)wanted)
            return (void *)at;
    return NULL;
}

size_t strnlen(const char *text, size_t most)
{
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

size_t strlen(const char *text)
{
    return strnlen(text, SIZE_MAX);
}

int strncmp(const char *a, const char *b, size_t most)
{
    for (; most && *a && *a == *b; most--, b++)
        a++;
    return most ? (unsigned char)*a - (unsigned char)*b : 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

int strcoll(const char *a, const char *b) __attribute__((alias("strcmp")));

char *stpcpy(char *to, const char *from)
{
    while ((*to = *from++))
        to++;
    return to;
}

char *strcpy(char *to, const char *from)
{
    stpcpy(to, from);
    return to;
}

char *strncpy(char *to, const char *from, size_t size)
{
    return memcpy(memset(to, 0, size), from, strnlen(from, size));
}

char *strcat(char *to, const char *from)
{
    stpcpy(to + strlen(to), from);
    return to;
}

char *strdup(const char *text)
{
    char *copy = malloc(strlen(text) + 1);
    return copy ? strcpy(copy, text) : NULL;
}

char *strchr(const char *text, int wanted)
{
    return memchr(text, wanted, strlen(text) + 1);
}

char *strrchr(const char *text, int wanted)
{
    for (size_t at = strlen(text) + 1; at--;)
        if (text[at] == (char)wanted)
            return (char *)text + at;
    return NULL;
}

char *strstr(const char *text, const char *part)
{
    for (size_t length = strlen(part); strncmp(text, part, length) != 0;)
        if (!*text++)
            return NULL;
    return (char *)text;
}

size_t strspn(const char *text, const char *set)
{
    size_t length = 0;
    while (text[length] && strchr(set, text[length]))
        length++;
    return length;
}

size_t strcspn(const char *text, const char *set)
{
    size_t length = 0;
    while (!strchr(set, text[length]))
        length++;
    return length;
}

char *strpbrk(const char *text, const char *set)
{
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

char *strerror(int number)
{
    return number ? "Failure" : "Success";
}

#define FROM(first, last) [1 + (first)... 1 + (last)]
const char _ctype_[257] = {
    FROM(0, 8) = _C,          FROM('\t', '\r') = _C | _S, FROM(14, 31) = _C,
    FROM(' ', ' ') = _S | _B, FROM('!', '/') = _P,        FROM('0', '9') = _N,
    FROM(':', '@') = _P,      FROM('A', 'F') = _U | _X,   FROM('G', 'Z') = _U,
    FROM('[', '`') = _P,      FROM('a', 'f') = _L | _X,   FROM('g', 'z') = _L,
    FROM('{', '~') = _P,      FROM(127, 127) = _C};

int(toupper)(int letter)
{
    return islower(letter) ? letter - 'a' + 'A' : letter;
}

int(tolower)(int letter)
{
    return isupper(letter) ? letter - 'A' + 'a' : letter;
}

/* The header has these as macros only where the compiler optimises for speed. */
#define CLASS(name, bits)                                                                          \
    int(name)(int letter)                                                                          \
    {                                                                                              \
        return _ctype_[1 + letter] & (bits);                                                       \
    }
CLASS(isalpha, _U | _L)
CLASS(isupper, _U)
CLASS(islower, _L)
CLASS(isdigit, _N)
CLASS(isxdigit, _X | _N)
CLASS(isspace, _S)
CLASS(ispunct, _P)
CLASS(isalnum, _U | _L | _N)
CLASS(isprint, _P | _U | _L | _N | _B)
CLASS(isgraph, _P | _U | _L | _N)
CLASS(iscntrl, _C)
