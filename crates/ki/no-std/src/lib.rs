//! `ki` in a static library for firmware. If anything in it needed `std`, the two panic handlers would
//! clash, and the build would fail.
#![no_std]

use core::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn free(pointer: *mut u8);
    safe fn abort() -> !;
}

/// The firmware's C heap.
struct Heap;

// SAFETY: both calls go straight to the C allocator, with a size that is a multiple of the alignment.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { aligned_alloc(layout.align(), layout.pad_to_align().size()) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Layout) {
        unsafe { free(pointer) }
    }
}

#[global_allocator]
static HEAP: Heap = Heap;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

/// Learns a parabola within a budget, and predicts it at `x`.
#[unsafe(no_mangle)]
pub extern "C" fn ki_parabola(x: f32) -> f32 {
    let learn = || {
        let mut learner = ki::Settings::new(1).budgeted(64)?;
        for step in 0..1000_i16 {
            let x = f32::from(step) / 1000.0;
            learner.insert(&[x], &[x * x])?;
        }
        learner.model().predict(&[x])
    };
    learn().map_or(f32::NAN, |at| at.value)
}
