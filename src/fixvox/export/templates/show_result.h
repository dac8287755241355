#ifndef SHOWN_BYTES
#define SHOWN_BYTES 1024
#endif

/* Without printf, which small C libraries do not give 64-bit numbers. */
static void show_number(int64_t number, int decimals) {
    static char text[260]; /* room for an entity's 255 decimals */
    char *at = text + sizeof text - 1;
    uint64_t size = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    *at = 0;
    for (int place = 0; size || place <= decimals; place++, size /= 10) {
        if (place && place == decimals) *--at = '.';
        *--at = (char)('0' + size % 10);
    }
    if (number < 0) *--at = '-';
    show(at);
}

/* The words, then the intent and each entity's value. */
static void show_result(const fv_decoder *d) {
    static char text[SHOWN_BYTES];
    fv_entity entity;
    if (!fv_text(d, text, sizeof text)) return; /* silence, or rejected speech */
    show(text);
    if (fv_intent(d)) show("\n    intent: "), show(fv_intent(d));
    for (uint32_t i = 0; fv_get_entity(d, i, &entity) == FV_OK; i++) {
        show("\n    "), show(entity.name), show(": ");
        fv_entity_text(d, &entity, text, sizeof text);
        if (entity.kind == FV_VALUE_NUMBER) show_number(entity.number, entity.decimals);
        if (entity.kind == FV_VALUE_TEXT || entity.kind == FV_VALUE_JSON) show(entity.text);
        if (entity.kind == FV_VALUE_WORDS || entity.kind == FV_VALUE_NONE) show(text);
    }
    show("\n");
}
