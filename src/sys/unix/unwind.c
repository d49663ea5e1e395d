/*
 * Runs the shared library's clean-ups when an exception or a thread's exit passes through it.
 *
 * The unwinder calls a "personality" for each frame, with a context that only that unwinder's own
 * functions can read. Rust's personality takes them from libgcc_s, and so crashes if the program
 * unwinds with libunwind or with a copy that is linked in. This one takes them from the file that
 * called it. If that file does not export them, frames are passed without clean-up, like libevent's.
 *
 * It is C because Rust cannot ask for a return address. build.rs compiles it with hidden visibility.
 */
#define _GNU_SOURCE
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unwind.h>

/* ---- The caller's functions. dlsym would wait for a dlclose that may be joining this thread. ---- */

struct file {
    uintptr_t caller, bias;
    const uint32_t *gnu_hash;
    const ElfW(Sym) *symbols;
    const char *names;
};

static int read_if_caller(struct dl_phdr_info *info, size_t size, void *result)
{
    (void)size;
    struct file *file = result;
    const ElfW(Dyn) *entry = NULL;
    bool is_caller = false;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && file->caller - start < segment->p_memsz)
            is_caller = true;
        if (segment->p_type == PT_DYNAMIC)
            entry = (const void *)start;
    }
    if (!is_caller)
        return 0;
    file->bias = info->dlpi_addr;
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader has added the bias, unless the segment is read-only. */
        const void *table = (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < file->bias ? file->bias : 0));
        if (entry->d_tag == DT_GNU_HASH)
            file->gnu_hash = table;
        if (entry->d_tag == DT_SYMTAB)
            file->symbols = table;
        if (entry->d_tag == DT_STRTAB)
            file->names = table;
    }
    return 1;
}

static void *find(const struct file *file, const char *name)
{
    if (!file->gnu_hash)
        return NULL;
    uint32_t bucket_count = file->gnu_hash[0], first_hashed = file->gnu_hash[1], bloom_words = file->gnu_hash[2];
    const uint32_t *buckets = file->gnu_hash + 4 + bloom_words * sizeof(ElfW(Addr)) / sizeof(uint32_t);
    const uint32_t *chain = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = 33 * hash + (unsigned char)*c;
    for (uint32_t i = buckets[hash % bucket_count]; i != 0; i = chain[i - first_hashed] & 1 ? 0 : i + 1) {
        const ElfW(Sym) *symbol = &file->symbols[i];
        if (symbol->st_shndx != SHN_UNDEF && strcmp(file->names + symbol->st_name, name) == 0)
            return (void *)(file->bias + symbol->st_value);
    }
    return NULL;
}

/* ---- A function's table of calls, as LLVM writes it. ---- */

static uintptr_t read_uleb128(const uint8_t **at)
{
    uintptr_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uintptr_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
}

/* The code that cleans up after the call at `offset`, or 0. Both count from the function's start. */
static uintptr_t landing_pad(const uint8_t *at, uintptr_t offset)
{
    enum { OMITTED = 0xff, ULEB128 = 0x01 };
    if (!at || *at++ != OMITTED)
        return 0;
    /* Catchable types: we catch nothing. */
    if (*at++ != OMITTED)
        read_uleb128(&at);
    if (*at++ != ULEB128)
        return 0;
    uintptr_t size = read_uleb128(&at);
    for (const uint8_t *end = at + size; at < end;) {
        uintptr_t start = read_uleb128(&at), length = read_uleb128(&at), pad = read_uleb128(&at);
        if (offset - start < length)
            return pad;
        read_uleb128(&at);
    }
    return 0;
}

/* ---- Leaving the unwinder, and going back to it. ---- */

/*
 * A landing pad ends by passing the exception's address to _Unwind_Resume. The address is aligned,
 * so its low bits can carry the index of the unwinder that has to go on.
 */
enum { MOST_UNWINDERS = sizeof(void *) };
static _Atomic(void *) resumers[MOST_UNWINDERS];

/* MOST_UNWINDERS if there is no room. */
static uintptr_t index_of(void *resume)
{
    uintptr_t index = 0;
    for (; index < MOST_UNWINDERS; index++) {
        void *found = NULL;
        if (atomic_compare_exchange_strong(&resumers[index], &found, resume) || found == resume)
            break;
    }
    return index;
}

static _Unwind_Reason_Code personality(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                       struct _Unwind_Exception *exception, struct _Unwind_Context *context)
{
    (void)version, (void)class;
    if (!(actions & _UA_CLEANUP_PHASE))
        return _URC_CONTINUE_UNWIND;
    struct file file = {.caller = (uintptr_t)__builtin_return_address(0)};
    dl_iterate_phdr(read_if_caller, &file);

#define IMPORT(variable, name)                                                                     \
    __typeof__(name) *variable = find(&file, #name);                                               \
    if (!variable)                                                                                 \
        return _URC_CONTINUE_UNWIND
    IMPORT(get_calls, _Unwind_GetLanguageSpecificData);
    IMPORT(get_start, _Unwind_GetRegionStart);
    IMPORT(get_ip, _Unwind_GetIPInfo);
    IMPORT(set_ip, _Unwind_SetIP);
    IMPORT(set_register, _Unwind_SetGR);
    IMPORT(resume, _Unwind_Resume);

    /* A return address may belong to the next call, so look one byte back, unless a signal came. */
    int is_interrupted = 0;
    uintptr_t start = get_start(context), offset = get_ip(context, &is_interrupted) - start;
    uintptr_t pad = landing_pad(get_calls(context), offset - !is_interrupted), index = index_of(resume);
    if (pad == 0 || index == MOST_UNWINDERS)
        return _URC_CONTINUE_UNWIND;
    set_register(context, __builtin_eh_return_data_regno(0), (uintptr_t)exception + index);
    set_register(context, __builtin_eh_return_data_regno(1), 0);
    set_ip(context, start + pad);
    return _URC_INSTALL_CONTEXT;
}

void eventide_resume(char *marked) __asm__("_Unwind_Resume");
void eventide_resume(char *marked)
{
    uintptr_t index = (uintptr_t)marked % MOST_UNWINDERS;
    __typeof__(_Unwind_Resume) *resume = resumers[index];
    resume((struct _Unwind_Exception *)(marked - index));
}

/* Only a Rust panic would raise an exception of ours, and it has aborted by then. */
_Unwind_Reason_Code eventide_raise(void) __asm__("_Unwind_RaiseException");
_Unwind_Reason_Code eventide_raise(void)
{
    return _URC_FATAL_PHASE1_ERROR;
}

/* Rust's frames name their personality through a weak variable, which this one replaces. */
const _Unwind_Personality_Fn eventide_personality __asm__("DW.ref.rust_eh_personality") = personality;
