//! Rate limits.

use std::ffi::c_int;
use std::ptr;

use libc::timeval;

use crate::bufferevent::BufferEvent;
use crate::bufferevent::Direction::{Read, Write};
use crate::bufferevent::rate::{BucketConfig, Group};
use crate::capi::convert::{into_pointer, status, store};
use crate::event::{self, Base};
use crate::mem::Shared;

/// Describes a rate limit: a bucket for each direction that gains its rate, in bytes, at every tick
/// and holds at most its burst. A NULL `tick_len` is one second.
///
/// Returns NULL if a rate is 0 or above its burst, a burst is above EV_RATE_LIMIT_MAX, or the tick
/// is under a millisecond or over 24 days.
///
/// # Safety
/// `tick_len` is NULL or readable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ev_token_bucket_cfg_new(
    read_rate: usize,
    read_burst: usize,
    write_rate: usize,
    write_burst: usize,
    tick_len: *const timeval,
) -> *mut BucketConfig {
    // SAFETY: the caller vouches for `tick_len`.
    let tick = unsafe { tick_len.as_ref() }.copied();
    let config = BucketConfig::new([read_rate, write_rate], [read_burst, write_burst], tick);
    config.map_or(ptr::null_mut(), |config| into_pointer(Shared::new(config)))
}

/// Frees a description. Bufferevents that use it keep their limit.
///
/// # Safety
/// `cfg` is NULL or has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ev_token_bucket_cfg_free(cfg: *mut BucketConfig) {
    if !cfg.is_null() {
        // SAFETY: this is the count that the constructor handed out.
        drop(unsafe { Shared::from_raw(cfg) });
    }
}

/// Limits a socket or TLS bufferevent to `cfg`, or lifts the limit if that is NULL. A new bucket
/// starts with one tick's worth; an existing one keeps its level, up to the new burst.
///
/// Returns 0 or -1.
///
/// # Safety
/// `bev` is a live bufferevent, and `cfg` is NULL or live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_set_rate_limit(
    bev: *mut BufferEvent,
    cfg: *mut BucketConfig,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (bev, config) = unsafe { (Shared::retain(bev), Shared::retain_optional(cfg)) };
    status(bev.set_rate_limit(config))
}

/// Returns the description given to bufferevent_set_rate_limit(), or NULL.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_token_bucket_cfg(
    bev: *const BufferEvent,
) -> *const BucketConfig {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }.rate_limit().map_or(ptr::null(), |config| config.as_ptr())
}

/// Lets each read take up to `size` bytes, which may be more than the default. 0, or a size above
/// EV_SSIZE_MAX, restores the default. A longer datagram is an error, with errno EMSGSIZE.
///
/// Returns 0 or -1.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_set_max_single_read(
    bev: *mut BufferEvent,
    size: usize,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    status(bev.set_max_single(Read, size))
}

/// Returns the limit on each read, which is 16384 by default.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_max_single_read(bev: *mut BufferEvent) -> isize {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    let _entered = bev.enter();
    bev.max_single(Read).cast_signed()
}

/// Returns the level of the read bucket, which may be negative, or EV_SSIZE_MAX if there is no rate
/// limit.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_read_limit(bev: *mut BufferEvent) -> isize {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }.tokens(Read).unwrap_or(isize::MAX)
}

/// Returns how many bytes the bucket, or else the limit on each read, and the group allow now.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_max_to_read(bev: *mut BufferEvent) -> isize {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    let _entered = bev.enter();
    bev.allowance(Read).cast_signed()
}

/// Takes `decr` from the read bucket, or adds to it if negative, and pauses or resumes to suit.
///
/// Returns 0, or -1 if there is no rate limit.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_decrement_read_limit(
    bev: *mut BufferEvent,
    decr: isize,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    status(bev.take_tokens(Read, decr))
}

/// Lets each write send up to `size` bytes, which may be more than the default. 0, or a size above
/// EV_SSIZE_MAX, restores the default.
///
/// Returns 0 or -1.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_set_max_single_write(
    bev: *mut BufferEvent,
    size: usize,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    status(bev.set_max_single(Write, size))
}

/// Returns the limit on each write, which is 16384 by default.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_max_single_write(bev: *mut BufferEvent) -> isize {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    let _entered = bev.enter();
    bev.max_single(Write).cast_signed()
}

/// Returns the level of the write bucket, which may be negative, or EV_SSIZE_MAX if there is no
/// rate limit.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_write_limit(bev: *mut BufferEvent) -> isize {
    // SAFETY: the caller vouches for `bev`.
    unsafe { &*bev }.tokens(Write).unwrap_or(isize::MAX)
}

/// Returns how many bytes the bucket, or else the limit on each write, and the group allow now.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_get_max_to_write(bev: *mut BufferEvent) -> isize {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    let _entered = bev.enter();
    bev.allowance(Write).cast_signed()
}

/// Takes `decr` from the write bucket, or adds to it if negative, and pauses or resumes to suit.
///
/// Returns 0, or -1 if there is no rate limit.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_decrement_write_limit(
    bev: *mut BufferEvent,
    decr: isize,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    status(bev.take_tokens(Write, decr))
}

/// Makes a group whose members share one rate limit, with a copy of `cfg`. Its timer keeps the loop
/// alive until it is freed.
///
/// Returns NULL if memory runs out.
///
/// # Safety
/// `base` and `cfg` are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_new(
    base: *mut Base,
    cfg: *const BucketConfig,
) -> *mut Group {
    // SAFETY: the caller vouches for both.
    let (base, config) = unsafe { (Shared::retain_optional(base), *cfg) };
    base.or_else(event::current_base)
        .map_or(ptr::null_mut(), |base| into_pointer(Group::new(&base, config)))
}

/// Frees a group. Aborts unless every member has been removed or freed.
///
/// # Safety
/// `grp` is a live group.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_free(grp: *mut Group) {
    // SAFETY: this is the count that the constructor handed out.
    unsafe { Shared::from_raw(grp) }.close();
}

/// Gives the group a copy of `cfg`. The levels are kept, up to the new bursts. Returns 0 or -1.
///
/// # Safety
/// `grp` and `cfg` are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_set_cfg(
    grp: *mut Group,
    cfg: *const BucketConfig,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (group, config) = unsafe { (grp.as_ref(), cfg.as_ref()) };
    group.zip(config).map_or(-1, |(group, &config)| status(group.set_config(config)))
}

/// Sets the least that a member may move at a time, however many share the bucket. It is 64 at
/// first, and counts for no more than the lower of the two rates.
///
/// Returns 0, or -1 if `share` is above EV_SSIZE_MAX.
///
/// # Safety
/// `grp` is a live group.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_set_min_share(
    grp: *mut Group,
    share: usize,
) -> c_int {
    // SAFETY: the caller vouches for `grp`.
    let group = unsafe { Shared::retain(grp) };
    status(group.set_min_share(share))
}

/// Returns the level of the group's read bucket, which may be negative.
///
/// # Safety
/// `grp` is a live group.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_get_read_limit(
    grp: *mut Group,
) -> isize {
    // SAFETY: the caller vouches for `grp`.
    let group = unsafe { Shared::retain(grp) };
    group.level(Read)
}

/// Takes `decr` from the group's read bucket, or adds to it if negative, and pauses or resumes the
/// members to suit. Returns 0.
///
/// # Safety
/// `grp` is a live group.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_decrement_read(
    grp: *mut Group,
    decr: isize,
) -> c_int {
    // SAFETY: the caller vouches for `grp`.
    let group = unsafe { Shared::retain(grp) };
    group.take(Read, decr);
    0
}

/// Returns the level of the group's write bucket, which may be negative.
///
/// # Safety
/// `grp` is a live group.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_get_write_limit(
    grp: *mut Group,
) -> isize {
    // SAFETY: the caller vouches for `grp`.
    let group = unsafe { Shared::retain(grp) };
    group.level(Write)
}

/// Takes `decr` from the group's write bucket, or adds to it if negative, and pauses or resumes the
/// members to suit. Returns 0.
///
/// # Safety
/// `grp` is a live group.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_decrement_write(
    grp: *mut Group,
    decr: isize,
) -> c_int {
    // SAFETY: the caller vouches for `grp`.
    let group = unsafe { Shared::retain(grp) };
    group.take(Write, decr);
    0
}

/// Stores the bytes that members have read and written through those pointers that are not NULL.
///
/// # Safety
/// `grp` is a live group, and each other pointer is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_get_totals(
    grp: *mut Group,
    total_read_out: *mut u64,
    total_written_out: *mut u64,
) {
    // SAFETY: the caller vouches for every pointer.
    unsafe {
        let [read, written] = (*grp).totals();
        store(total_read_out, read);
        store(total_written_out, written);
    }
}

/// Sets both totals to 0.
///
/// # Safety
/// `grp` is a live group.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_rate_limit_group_reset_totals(grp: *mut Group) {
    // SAFETY: the caller vouches for `grp`.
    let group = unsafe { Shared::retain(grp) };
    group.reset_totals();
}

/// Makes the bufferevent a member of `grp`, and of no other group. A limit of its own still
/// applies.
///
/// Returns 0 or -1.
///
/// # Safety
/// `bev` and `grp` are live.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_add_to_rate_limit_group(
    bev: *mut BufferEvent,
    grp: *mut Group,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (bev, group) = unsafe { (Shared::retain(bev), Shared::retain(grp)) };
    status(bev.join_group(&group))
}

/// Takes the bufferevent out of its group, if it is in one. Returns 0.
///
/// # Safety
/// `bev` is a live bufferevent.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn bufferevent_remove_from_rate_limit_group(
    bev: *mut BufferEvent,
) -> c_int {
    // SAFETY: the caller vouches for `bev`.
    let bev = unsafe { Shared::retain(bev) };
    bev.leave_group();
    0
}
