//! The jobs that could start, and the choice of the next: the most urgent one whose pool has room.

use std::collections::{BTreeMap, VecDeque};

use crate::NodeId;

/// How much work lies on the longest path that starts with a node.
pub(crate) type Urgency = u64;

pub(crate) struct Backlog<J> {
    pools: Vec<Pool<J>>,
    /// How many more jobs may start, in all pools together.
    room: usize,
    /// The urgency of each node that is being opened or closed. Such a node is about to lead to jobs, so it keeps a
    /// place from those that are less urgent. Otherwise a chain would lose its turn between any two of its links.
    expected: Vec<Urgency>,
}

struct Pool<J> {
    room: usize,
    /// Equally urgent jobs start in the order of their arrival.
    jobs: BTreeMap<Urgency, VecDeque<(NodeId, std::vec::IntoIter<J>)>>,
}

impl<J> Backlog<J> {
    pub(crate) fn new(pools: &[usize], in_all: usize) -> Self {
        let pools = pools.iter().map(|&limit| Pool { room: limit.max(1), jobs: BTreeMap::new() }).collect();
        Self { pools, room: in_all.max(1), expected: Vec::new() }
    }

    /// There must be at least one job.
    pub(crate) fn add(&mut self, pool: usize, urgency: Urgency, node: NodeId, jobs: Vec<J>) {
        self.pools[pool].jobs.entry(urgency).or_default().push_back((node, jobs.into_iter()));
    }

    pub(crate) fn expect(&mut self, urgency: Urgency) {
        self.expected.push(urgency);
    }

    pub(crate) fn stop_expecting(&mut self, urgency: Urgency) {
        if let Some(position) = self.expected.iter().position(|&other| other == urgency) {
            self.expected.swap_remove(position);
        }
    }

    pub(crate) fn can_start(&self) -> bool {
        self.next_pool().is_some()
    }

    /// Takes the next job, with its pool and its node. It has its place until [`Self::end`].
    pub(crate) fn start(&mut self) -> Option<(usize, NodeId, J)> {
        let number = self.next_pool()?;
        let pool = &mut self.pools[number];
        let mut most_urgent = pool.jobs.last_entry()?;
        let (node, jobs) = most_urgent.get_mut().front_mut()?;
        let next = (number, *node, jobs.next()?);
        if jobs.len() == 0 {
            most_urgent.get_mut().pop_front();
        }
        if most_urgent.get().is_empty() {
            most_urgent.remove();
        }
        pool.room -= 1;
        self.room -= 1;
        Some(next)
    }

    pub(crate) fn end(&mut self, pool: usize) {
        self.pools[pool].room += 1;
        self.room += 1;
    }

    pub(crate) fn clear(&mut self) {
        self.pools.iter_mut().for_each(|pool| pool.jobs.clear());
    }

    fn next_pool(&self) -> Option<usize> {
        let offer = |(number, pool): (usize, &Pool<J>)| {
            let (&urgency, _) = pool.jobs.last_key_value()?;
            let kept = self.expected.iter().filter(|&&other| other > urgency).count();
            (pool.room.min(self.room) > kept).then_some((urgency, number))
        };
        self.pools.iter().enumerate().filter_map(offer).max().map(|(_, number)| number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Graph;

    fn started(backlog: &mut Backlog<char>) -> String {
        std::iter::from_fn(|| backlog.start()).map(|(.., job)| job).collect()
    }

    #[test]
    fn a_full_pool_holds_up_no_other() {
        let (mut backlog, node) = (Backlog::new(&[1, 2], 9), Graph::default().add(()));
        backlog.add(0, 5, node, vec!['a', 'b']);
        backlog.add(1, 1, node, vec!['x', 'y']);
        backlog.add(1, 2, node, vec!['z']);
        assert_eq!(started(&mut backlog), "azx");
        backlog.end(1);
        assert_eq!(started(&mut backlog), "y");
    }

    #[test]
    fn a_place_is_kept_for_more_urgent_work_that_is_on_its_way() {
        let (mut backlog, node) = (Backlog::new(&[3], 3), Graph::default().add(()));
        backlog.add(0, 1, node, vec!['a', 'b', 'c']);
        backlog.expect(1);
        backlog.expect(7);
        assert_eq!(started(&mut backlog), "ab");
        backlog.add(0, 7, node, vec!['z']);
        backlog.stop_expecting(7);
        assert_eq!(started(&mut backlog), "z");
    }
}
