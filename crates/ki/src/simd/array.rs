//! Arithmetic on whole [`Lanes`] in explicit vector instructions, for the search's inner loops.

use core::ops::{Add, Div, Mul, Sub};

use pulp::Simd;
use pulp::bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::Real;
use crate::simd::Lanes;

/// pulp's operations on one precision, under names that do not mention it.
pub trait Vectors: Pod {
    type Vector<S: Simd>: Pod;
    /// Each lane's index, as a bit pattern. These are subnormal, so they may only be combined bit by bit:
    /// a processor that flushes subnormal numbers to zero compares them all as equal.
    const INDICES: [Self; 8];
    const ALL_BUT_INDEX: Self;

    fn index(self) -> usize;
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn apply<S: Simd>(simd: S, op: Op, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    fn if_below<S: Simd>(simd: S, operands: [Self::Vector<S>; 4]) -> Self::Vector<S>;
    fn reduce<S: Simd>(simd: S, op: Op, a: Self::Vector<S>) -> Self;
    fn fused<S: Simd>(simd: S, operands: [Self::Vector<S>; 3]) -> Self::Vector<S>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    And,
    Or,
    Abs,
    Sqrt,
}

macro_rules! vectors {
    ($float:ident, $vector:ident, $splat:ident, $below:ident, $select:ident, $least:ident,
     $greatest:ident, $mul_add:ident, $($two:ident $of_two:ident)*, $($one:ident $of_one:ident)*) => {
        impl Vectors for $float {
            type Vector<S: Simd> = S::$vector;
            const INDICES: [Self; 8] = {
                let mut indices = [0.0; 8];
                let mut lane = 0;
                while lane < 8 {
                    indices[lane] = Self::from_bits(lane as _);
                    lane += 1;
                }
                indices
            };
            const ALL_BUT_INDEX: Self = Self::from_bits(!7);

            #[inline(always)]
            fn index(self) -> usize {
                (self.to_bits() & 7) as usize
            }

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn apply<S: Simd>(simd: S, op: Op, a: S::$vector, b: S::$vector) -> S::$vector {
                match op {
                    $(Op::$two => simd.$of_two(a, b),)*
                    $(Op::$one => simd.$of_one(a),)*
                }
            }

            #[inline(always)]
            fn if_below<S: Simd>(simd: S, [a, b, then, otherwise]: [S::$vector; 4]) -> S::$vector {
                simd.$select(simd.$below(a, b), then, otherwise)
            }

            #[inline(always)]
            fn reduce<S: Simd>(simd: S, op: Op, a: S::$vector) -> Self {
                if op == Op::Min { simd.$least(a) } else { simd.$greatest(a) }
            }

            #[inline(always)]
            fn fused<S: Simd>(simd: S, [a, b, c]: [S::$vector; 3]) -> S::$vector {
                simd.$mul_add(a, b, c)
            }
        }
    };
}

vectors!(f64, f64s, splat_f64s, less_than_f64s, select_f64s, reduce_min_f64s, reduce_max_f64s,
    mul_add_e_f64s, Add add_f64s Sub sub_f64s Mul mul_f64s Div div_f64s Min min_f64s Max max_f64s
    And and_f64s Or or_f64s, Abs abs_f64s Sqrt sqrt_f64s);
vectors!(f32, f32s, splat_f32s, less_than_f32s, select_f32s, reduce_min_f32s, reduce_max_f32s,
    mul_add_e_f32s, Add add_f32s Sub sub_f32s Mul mul_f32s Div div_f32s Min min_f32s Max max_f32s
    And and_f32s Or or_f32s, Abs abs_f32s Sqrt sqrt_f32s);

/// `N` numbers in vector registers, with pulp's token that the processor has the instructions. `N`
/// is a multiple of 8.
#[derive(Clone, Copy)]
pub(crate) struct SimdArray<F, S, const N: usize> {
    simd: S,
    pub lanes: Lanes<F, N>,
}

/// A [`SimdArray`], or what can be loaded into one: [`Lanes`] or a [`Splat`].
pub(crate) trait Operand<F, S, const N: usize> {
    fn load(self, simd: S) -> SimdArray<F, S, N>;
}

impl<F: Real, S: Simd, const N: usize> Operand<F, S, N> for SimdArray<F, S, N> {
    #[inline(always)]
    fn load(self, _: S) -> Self {
        self
    }
}

impl<F: Real, S: Simd, const N: usize> Operand<F, S, N> for &Lanes<F, N> {
    #[inline(always)]
    fn load(self, simd: S) -> SimdArray<F, S, N> {
        SimdArray { simd, lanes: *self }
    }
}

/// One number for every lane.
#[derive(Clone, Copy)]
pub(crate) struct Splat<F>(pub F);

impl<F: Real, S: Simd, const N: usize> Operand<F, S, N> for Splat<F> {
    #[inline(always)]
    fn load(self, simd: S) -> SimdArray<F, S, N> {
        let mut array = SimdArray { simd, lanes: Lanes([F::zero(); N]) };
        for vector in array.vectors_mut() {
            *vector = F::splat(simd, self.0);
        }
        array
    }
}

macro_rules! operators {
    ($($name:ident $method:ident)*) => {$(
        impl<F: Real, S: Simd, const N: usize, O: Operand<F, S, N>> $name<O> for SimdArray<F, S, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: O) -> Self {
                self.apply(Op::$name, other)
            }
        }
    )*};
}

operators!(Add add Sub sub Mul mul Div div);

impl<F: Real, S: Simd, const N: usize> SimdArray<F, S, N> {
    #[inline(always)]
    fn vectors(&self) -> &[F::Vector<S>] {
        cast_slice(&self.lanes.0)
    }

    #[inline(always)]
    fn vectors_mut(&mut self) -> &mut [F::Vector<S>] {
        cast_slice_mut(&mut self.lanes.0)
    }

    #[inline(always)]
    pub fn apply(mut self, op: Op, other: impl Operand<F, S, N>) -> Self {
        let simd = self.simd;
        let other = other.load(self.simd);
        for (a, &b) in self.vectors_mut().iter_mut().zip(other.vectors()) {
            *a = F::apply(simd, op, *a, b);
        }
        self
    }

    #[inline(always)]
    pub fn min(self, other: impl Operand<F, S, N>) -> Self {
        self.apply(Op::Min, other)
    }

    #[inline(always)]
    pub fn max(self, other: impl Operand<F, S, N>) -> Self {
        self.apply(Op::Max, other)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.apply(Op::Abs, self)
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.apply(Op::Sqrt, self)
    }

    /// `self + a · b`, fused on some processors and not on others. Use it for bounds, never for
    /// results.
    #[inline(always)]
    pub fn add_product(mut self, a: Self, b: impl Operand<F, S, N>) -> Self {
        let simd = self.simd;
        let b = b.load(self.simd);
        for (at, sum) in self.vectors_mut().iter_mut().enumerate() {
            *sum = F::fused(simd, [a.vectors()[at], b.vectors()[at], *sum]);
        }
        self
    }

    /// In each lane, `then` if this is below `limit`, and `otherwise` if it is not or is NaN.
    #[inline(always)]
    pub fn if_below(
        mut self,
        limit: impl Operand<F, S, N>,
        then: impl Operand<F, S, N>,
        otherwise: impl Operand<F, S, N>,
    ) -> Self {
        let simd = self.simd;
        let limit = limit.load(simd);
        let then = then.load(simd);
        let otherwise = otherwise.load(simd);
        for (at, a) in self.vectors_mut().iter_mut().enumerate() {
            let operands = [*a, limit.vectors()[at], then.vectors()[at], otherwise.vectors()[at]];
            *a = F::if_below(simd, operands);
        }
        self
    }

    #[inline(always)]
    pub fn least(self) -> F {
        self.reduce(Op::Min)
    }

    #[inline(always)]
    pub fn greatest(self) -> F {
        self.reduce(Op::Max)
    }

    /// Reduces in two chains, which run side by side.
    #[inline(always)]
    fn reduce(self, op: Op) -> F {
        let vectors = self.vectors();
        let mut chains = [vectors[0], vectors[vectors.len().min(2) - 1]];
        for at in 2..vectors.len() {
            chains[at % 2] = F::apply(self.simd, op, chains[at % 2], vectors[at]);
        }
        F::reduce(self.simd, op, F::apply(self.simd, op, chains[0], chains[1]))
    }
}

/// Makes a closure `FnOnce`, so that it can be inlined into the function that enables the instructions.
pub(crate) fn once<R>(work: impl FnOnce() -> R) -> impl FnOnce() -> R {
    work
}
