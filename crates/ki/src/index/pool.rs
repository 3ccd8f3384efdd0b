//! Storage for the leaves or the nodes: equal blocks in one array, with freed ones used again.

use alloc::collections::TryReserveError;
use alloc::vec::Vec;

use crate::Real;
use crate::simd::Lanes;

#[derive(Clone, Copy)]
pub(super) struct Head<const N: usize> {
    pub len: u32,
    pub tags: [u32; N],
}

/// Up to `N` entries, one in each lane. In a leaf the spare lanes repeat an entry, so that a scan
/// needs no mask.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a, F, const N: usize> {
    pub data: &'a [Lanes<F, N>],
    pub tags: &'a [u32; N],
    pub len: usize,
}

#[derive(Clone)]
pub(super) struct Pool<F, const N: usize> {
    pub width: usize,
    pub data: Vec<Lanes<F, N>>,
    pub heads: Vec<Head<N>>,
    /// The head of the free list. A freed block's first tag is the index of the next, or its own
    /// index at the end of the list.
    free: Option<usize>,
}

impl<F: Real, const N: usize> Pool<F, N> {
    pub fn new(width: usize) -> Self {
        Self { width, data: Vec::new(), heads: Vec::new(), free: None }
    }

    pub fn count(&self) -> usize {
        self.heads.len()
    }

    pub fn reserve(&mut self, blocks: usize) -> Result<(), TryReserveError> {
        let more = blocks.saturating_sub(self.count());
        self.heads.try_reserve_exact(more)?;
        self.data.try_reserve_exact(more.saturating_mul(self.width))
    }

    /// Appends empty blocks, and returns the index of the first.
    pub fn grow(&mut self, blocks: usize) -> usize {
        let first = self.count();
        self.heads.resize(first + blocks, Head { len: 0, tags: [0; N] });
        self.data.resize(self.count() * self.width, Lanes::splat(F::zero()));
        first
    }

    pub fn allocate(&mut self) -> usize {
        let Some(index) = self.free else { return self.grow(1) };
        self.free = Some(self.tag(index, 0)).filter(|&next| next != index);
        index
    }

    pub fn release(&mut self, index: usize) {
        self.heads[index].len = 0;
        self.heads[index].tags[0] = self.free.replace(index).unwrap_or(index) as u32;
    }

    #[inline(always)]
    pub fn block(&self, index: usize) -> Block<'_, F, N> {
        let head = &self.heads[index];
        let data = &self.data[index * self.width..][..self.width];
        Block { data, tags: &head.tags, len: head.len as usize }
    }

    pub fn data_mut(&mut self, index: usize) -> &mut [Lanes<F, N>] {
        &mut self.data[index * self.width..][..self.width]
    }

    pub fn len(&self, index: usize) -> usize {
        self.heads[index].len as usize
    }

    pub fn tag(&self, index: usize, lane: usize) -> usize {
        self.heads[index].tags[lane] as usize
    }

    /// Adds an entry to a block that has room, and returns its lane for the caller to fill.
    pub fn push(&mut self, index: usize, tag: u32) -> usize {
        let lane = self.len(index);
        self.heads[index].tags[lane] = tag;
        self.heads[index].len += 1;
        lane
    }

    /// Moves an entry to a block that has room. The last entry takes its lane.
    pub fn transfer(&mut self, from: usize, lane: usize, to: usize) {
        let new_lane = self.push(to, 0);
        self.copy((from, lane), (to, new_lane));
        self.discard(from, lane);
    }

    /// Drops an entry. The last entry takes its lane.
    pub fn discard(&mut self, index: usize, lane: usize) {
        self.heads[index].len -= 1;
        self.copy((index, self.len(index)), (index, lane));
    }

    /// Fills the spare lanes with the first entry.
    pub fn pad(&mut self, index: usize) {
        let Head { len, tags } = &mut self.heads[index];
        let len = *len as usize;
        let first = tags[0];
        tags[len..].fill(first);
        for Lanes(lanes) in self.data_mut(index) {
            let first = lanes[0];
            lanes[len..].fill(first);
        }
    }

    fn copy(&mut self, (from, lane): (usize, usize), (to, new_lane): (usize, usize)) {
        self.heads[to].tags[new_lane] = self.heads[from].tags[lane];
        for offset in 0..self.width {
            let value = self.data[from * self.width + offset].0[lane];
            self.data[to * self.width + offset].0[new_lane] = value;
        }
    }
}
