#include "utterance/vocabulary.h"

#include "base/fixed.h"

enum { MOST_SPELLINGS = (1 << 24) - 1 };

fv_status fv_vocabulary_open(fv_vocabulary *vocabulary, const fv_image *image) {
    const uint32_t *slots = FV_ARRAY(image, "wslo", uint32_t, 1);
    uint32_t count, bytes, last = 0;
    vocabulary->starts = FV_LIST(image, "wsta", uint32_t, &count);
    vocabulary->text = FV_LIST(image, "wtxt", char, &bytes);
    FV_REQUIRE(slots && vocabulary->starts && *slots <= count && count <= MOST_SPELLINGS);
    FV_REQUIRE(vocabulary->text && bytes > 0 && vocabulary->text[bytes - 1] == '\0');
    for (uint32_t i = 0; i < count; i++) last = FV_MAX(last, vocabulary->starts[i]);
    vocabulary->slots = *slots;
    vocabulary->words = count - *slots;
    vocabulary->fills =
        FV_ARRAY(image, "wfil", uint8_t, (uint64_t)vocabulary->words *((*slots + 7) / 8));
    FV_REQUIRE(last < bytes && vocabulary->fills);
    return FV_OK;
}

int fv_is_meaningful(const fv_vocabulary *vocabulary, uint32_t word) {
    uint32_t bytes = (vocabulary->slots + 7) / 8, any = bytes == 0;
    for (uint32_t i = 0; i < bytes; i++) any |= vocabulary->fills[word * bytes + i];
    return any != 0;
}
