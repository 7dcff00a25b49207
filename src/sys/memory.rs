//! How the allocator treats large blocks.

/// From now on, a block of some megabytes goes back to the system when it is freed. glibc would keep
/// such blocks for each thread, and so hold half as much again as a long output needs.
pub fn give_back_large_blocks() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these only set two of the allocator's limits, under its own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}
