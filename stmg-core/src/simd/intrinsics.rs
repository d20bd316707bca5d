//! What the back ends of `core::arch` share.

/// Implements methods of `Simd` that are register-only intrinsics.
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $output {
            // SAFETY: no memory is touched, and `self` proves that the CPU has the instructions.
            unsafe { $body }
        }
    )*};
}
pub(super) use intrinsics;

/// A vector from the start of a slice, at any alignment.
#[inline(always)]
pub(super) fn read<T: bytemuck::Pod, V: bytemuck::Pod>(from: &[T]) -> V {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&from[..size_of::<V>() / size_of::<T>()]))
}
