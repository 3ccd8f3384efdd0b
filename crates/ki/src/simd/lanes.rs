//! Short arrays whose element-wise loops the compiler turns into vector instructions.

use crate::real::{Real, greatest, least};

#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(crate) struct Lanes<F, const N: usize>(pub [F; N]);

impl<F: Real, const N: usize> Lanes<F, N> {
    #[inline(always)]
    pub fn splat(value: F) -> Self {
        Self([value; N])
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> F) -> Self {
        let mut lanes = [F::zero(); N];
        for (lane, slot) in lanes.iter_mut().enumerate() {
            *slot = value(lane);
        }
        Self(lanes)
    }

    #[inline(always)]
    pub fn map(&self, value: impl Fn(F) -> F) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| value(self.0[lane]),
        )
    }

    #[inline(always)]
    pub fn zip(&self, other: &Self, value: impl Fn(F, F) -> F) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| value(self.0[lane], other.0[lane]),
        )
    }

    #[inline(always)]
    pub fn least(&self) -> F {
        self.reduce(least)
    }

    #[inline(always)]
    pub fn greatest(&self) -> F {
        self.reduce(greatest)
    }

    #[inline(always)]
    pub fn sum(&self) -> F {
        self.reduce(F::add)
    }

    /// Reduces as a tree, since the compiler may not reorder a chain of comparisons.
    #[inline(always)]
    fn reduce(&self, pick: impl Fn(F, F) -> F + Copy) -> F {
        const { assert!(N == 1 || N.is_multiple_of(8)) };
        let Some((first, rest)) = self.0.as_chunks::<8>().0.split_first() else { return self.0[0] };
        let mut eight = Lanes(*first);
        for chunk in rest {
            eight = eight.zip(&Lanes(*chunk), pick);
        }
        let Lanes(four) = Lanes::<F, 4>::from_fn(|lane| pick(eight.0[lane], eight.0[lane + 4]));
        pick(pick(four[0], four[2]), pick(four[1], four[3]))
    }
}
