/* Tests of the code generated from sample.rpc, which test_generator.py compiles. */
#include "harness.h"

#include <stddef.h>

#include <event2/buffer.h>
#include <event2/tag.h>

#include "sample.gen.h"

static struct evbuffer *buffer_of(const void *bytes, size_t length)
{
    static struct evbuffer *buffer;
    if (buffer)
        evbuffer_free(buffer);
    buffer = evbuffer_new();
    evbuffer_add(buffer, bytes, length);
    return buffer;
}

#define BUFFER(literal) buffer_of(literal, sizeof(literal) - 1)

static struct parcel *new_parcel(void)
{
    struct parcel *parcel = parcel_new();
    CHECK_EQ(EVTAG_ASSIGN(parcel, sender, "me"), 0);
    CHECK_EQ(EVTAG_ASSIGN(parcel, weight, 1ull << 40), 0);
    return parcel;
}

TEST(constants_and_layouts_follow_the_fields)
{
    enum pt_ last = PT_MAX_TAGS;
    CHECK_EQ(last, 4);
    CHECK_EQ(BOX_P, 16);
    CHECK_EQ(BOX_MAX_TAGS, 3);
    CHECK_EQ(offsetof(struct Pt, x_data), sizeof(void *));
    CHECK(offsetof(struct Pt, v_length) < offsetof(struct Pt, v_num_allocated));
    CHECK(offsetof(struct Pt, v_num_allocated) < offsetof(struct Pt, x_set));
    CHECK_EQ(offsetof(struct Pt_access_, v_add), 6 * sizeof(void *));
}

TEST(fields_are_marshalled_in_order)
{
    static const char wire[] = "\x10\x0a\1\1\5\3\1\1\3\2\x10\x10\2\2ab";
    struct box *box = box_new_with_arg(NULL);
    struct Pt *point;
    CHECK_EQ(EVTAG_ASSIGN(box, f, (const ev_uint8_t *)"ab"), 0);
    CHECK_EQ(EVTAG_GET(box, p, &point), 0);
    CHECK(EVTAG_HAS(box, p));
    CHECK_EQ(*EVTAG_ARRAY_ADD_VALUE(point, v, 1), 1);
    CHECK_EQ(*Pt_v_add(point, 16), 16);
    CHECK_EQ(box_complete(box), -1);
    CHECK_EQ(Pt_x_assign(point, 5), 0);
    CHECK_EQ(box_complete(box), 0);

    struct evbuffer *buffer = BUFFER("");
    box_marshal(buffer, box);
    CHECK_EQ(evbuffer_get_length(buffer), sizeof wire - 1);
    CHECK_MEM(evbuffer_pullup(buffer, -1), wire, sizeof wire - 1);
    box_free(box);
}

TEST(every_kind_of_field_reads_back)
{
    struct parcel *sent = new_parcel(), *received = parcel_new();
    CHECK_EQ(EVTAG_ASSIGN_WITH_LEN(sent, label, (const ev_uint8_t *)"a\0b", 3), 0);
    CHECK_STR(*EVTAG_ARRAY_ADD_VALUE(sent, notes, "fragile"), "fragile");
    for (int i = 0; i < 100; i++) {
        struct Pt *stop = EVTAG_ARRAY_ADD(sent, stops);
        CHECK_EQ(EVTAG_ASSIGN(stop, x, i), 0);
        CHECK(EVTAG_ARRAY_ADD_VALUE(sent, stamps, UINT64_MAX - i));
    }
    struct evbuffer *buffer = BUFFER("");
    evtag_marshal_parcel(buffer, 9, sent);
    evbuffer_add(buffer, "next", 4);
    CHECK_EQ(evtag_unmarshal_parcel(buffer, 9, received), 0);
    CHECK_EQ(evbuffer_get_length(buffer), 4);

    char *text;
    ev_uint8_t *label;
    ev_uint32_t length;
    ev_uint64_t number;
    struct Pt *stop;
    CHECK(EVTAG_GET(received, sender, &text) == 0 && !strcmp(text, "me"));
    CHECK(EVTAG_GET(received, weight, &number) == 0 && number == 1ull << 40);
    CHECK(EVTAG_GET_WITH_LEN(received, label, &label, &length) == 0 && length == 3);
    CHECK_MEM(label, "a\0b", 3);
    CHECK(!EVTAG_HAS(received, route));
    CHECK(EVTAG_ARRAY_GET(received, notes, 0, &text) == 0 && !strcmp(text, "fragile"));
    CHECK_EQ(EVTAG_ARRAY_LEN(received, stops), 100);
    CHECK(EVTAG_ARRAY_GET(received, stops, 99, &stop) == 0 && stop->x_data == 99);
    CHECK(EVTAG_ARRAY_GET(received, stamps, 7, &number) == 0 && number == UINT64_MAX - 7);

    parcel_clear(received);
    CHECK_EQ(EVTAG_GET(received, sender, &text), -1);
    CHECK_EQ(EVTAG_ARRAY_LEN(received, stops), 0);
    parcel_free(sent);
    parcel_free(received);
}

TEST(assigning_copies_deeply_and_needs_a_complete_value)
{
    struct box *box = box_new();
    struct Pt *point = Pt_new(), *copy;
    CHECK_EQ(box_p_assign(box, point), -1);
    CHECK(!EVTAG_HAS(box, p));
    Pt_x_assign(point, 1);
    Pt_s_assign(point, "text");
    CHECK_EQ(box_p_assign(box, point), 0);
    Pt_free(point);

    CHECK_EQ(box_p_get(box, &copy), 0);
    CHECK_EQ(box_p_assign(box, copy), 0);
    CHECK_EQ(Pt_s_assign(copy, copy->s_data + 1), 0);
    CHECK_STR(box->p_data->s_data, "ext");
    box_free(box);
}

TEST(array_indexes_are_checked)
{
    struct parcel *parcel = new_parcel();
    char *note;
    CHECK_EQ(parcel_notes_assign(parcel, 0, "a"), -1);
    CHECK_STR(*parcel_notes_add(parcel, NULL), NULL);
    CHECK_EQ(parcel_notes_assign(parcel, 0, "a"), 0);
    CHECK_EQ(parcel_notes_assign(parcel, -1, "a"), -1);
    CHECK_EQ(parcel_notes_get(parcel, 1, &note), -1);
    CHECK_EQ(parcel_notes_get(parcel, -1, &note), -1);
    CHECK(parcel_stops_add(parcel));
    CHECK_EQ(parcel_complete(parcel), -1);
    parcel_free(parcel);
}

TEST(unmarshalling_takes_any_order_and_appends_to_arrays)
{
    struct Pt *point = Pt_new();
    CHECK_EQ(Pt_unmarshal(point, BUFFER("\3\1\7" "\1\1\5" "\3\1\6")), 0);
    CHECK_EQ(Pt_unmarshal(point, BUFFER("\3\1\4")), 0);
    CHECK_EQ(point->v_length, 3);
    CHECK_EQ(point->v_data[2], 4);
    CHECK_EQ(Pt_unmarshal(point, BUFFER("\2\1s" "\1\1\5")), -1);
    CHECK_STR(point->s_data, "s");
    Pt_free(point);
}

static int read_box(struct evbuffer *buffer)
{
    struct box *box = box_new();
    int result = box_unmarshal(box, buffer);
    box_free(box);
    return result;
}

TEST(damaged_messages_are_refused)
{
    CHECK_EQ(read_box(BUFFER("\2\2ab" "\x10\3\1\1\5")), 0);
    CHECK_EQ(read_box(BUFFER("\2\2ab")), -1);                          /* incomplete */
    CHECK_EQ(read_box(BUFFER("\2\2ab" "\x10\0")), -1);                 /* incomplete inside */
    CHECK_EQ(read_box(BUFFER("\2\2ab" "\x10\3\1\1\5" "\7\0")), -1);    /* unknown tag */
    CHECK_EQ(read_box(BUFFER("\2\1a" "\x10\3\1\1\5")), -1);            /* wrong fixed length */
    CHECK_EQ(read_box(BUFFER("\2\2ab" "\x10\2\1\1\5")), -1);           /* runs out of its parent */
    CHECK_EQ(read_box(BUFFER("\2\2ab" "\x10\4\1\1\5")), -1);           /* cut short */
}

TEST(an_item_with_the_wrong_tag_is_consumed)
{
    struct Pt *point = Pt_new();
    struct evbuffer *buffer = BUFFER("\7\3\1\1\5" "x");
    CHECK_EQ(evtag_unmarshal_Pt(buffer, 8, point), -1);
    CHECK_EQ(evbuffer_get_length(buffer), 1);
    Pt_free(point);
}

TEST(unset_required_fields_are_written_empty)
{
    struct parcel *parcel = parcel_new();
    struct box *box = box_new();
    struct evbuffer *buffer = BUFFER("");
    parcel_marshal(buffer, parcel);
    box_marshal(buffer, box);
    CHECK_EQ(evbuffer_get_length(buffer), 13);
    CHECK_MEM(evbuffer_pullup(buffer, -1), "\1\0" "\xa1\x82\4\1\0" "\x10\0" "\2\2\0\0", 13);
    parcel_free(parcel);
    box_free(box);
}

static int read_route_of_depth(int depth)
{
    struct evbuffer *buffer = BUFFER(""), *inner = evbuffer_new();
    for (int i = 0; i < depth; i++) {
        evbuffer_add_buffer(inner, buffer);
        evtag_marshal_buffer(buffer, ROUTE_NEXT, inner);
    }
    struct route *route = route_new();
    int result = route_unmarshal(route, buffer);
    route_free(route);
    evbuffer_free(inner);
    return result;
}

TEST(nesting_is_bounded)
{
    CHECK_EQ(read_route_of_depth(1000), 0);
    CHECK_EQ(read_route_of_depth(1001), -1);
}
