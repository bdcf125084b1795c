//! Workers produce, the calling thread consumes, and a bounded channel keeps memory flat.

use std::num::NonZero;
use std::sync::LazyLock;
use std::thread;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// More workers only add memory: by then the one writer is the limit.
const MAX_WORKERS: usize = 8;
/// Enough for the workers to go on while the consumer waits on the disk.
const QUEUED_RESULTS: usize = 96;

/// Hands a result to the consumer. `false` means that the consumer has given up.
pub type Emit<'a, T> = &'a dyn Fn(T) -> bool;

/// How many threads to share work between.
pub fn workers() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    CORES.min(MAX_WORKERS)
}

/// Runs `work` on every job, and `consume` on whatever it emits. One job's results stay in order.
pub fn stream<J: Send, T: Send, E>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J, Emit<T>) + Sync,
    consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let (job_sender, job_receiver) = crossbeam_channel::unbounded();
    for job in jobs {
        job_sender.send(job).expect("the receiver is at hand");
    }
    drop(job_sender);
    let workers = match job_receiver.len() {
        jobs @ (0 | 1) => jobs,
        jobs => workers().min(jobs),
    };
    let (sender, receiver) = crossbeam_channel::bounded(QUEUED_RESULTS);
    thread::scope(|scope| {
        for _ in 0..workers {
            let (sender, jobs, work) = (sender.clone(), &job_receiver, &work);
            scope.spawn(move || {
                jobs.iter().for_each(|job| work(job, &|result| sender.send(result).is_ok()))
            });
        }
        drop(sender);
        let outcome = receiver.into_iter().try_for_each(consume);
        job_receiver.try_iter().for_each(drop);
        outcome
    })
}

/// [`stream`] for work that gives one result a job. The first error ends it.
pub fn map<J: Send, T: Send, E: Send>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> Result<T, E> + Sync,
    mut consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    stream(jobs, |job, emit| _ = emit(work(job)), |result| consume(result?))
}

/// Runs `work` on several items at once, and gives the results in order. One item starts no thread.
pub fn in_order<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    match items {
        [] | [_] => items.iter().map(work).collect(),
        _ => pool().install(|| items.par_iter().map(&work).collect()),
    }
}

/// Where rayon's iterators are to run.
pub fn pool() -> &'static ThreadPool {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
        ThreadPoolBuilder::new().num_threads(workers()).build().expect("threads can start")
    });
    &POOL
}

/// Consumes `items` while another thread makes the next one.
pub fn ahead<T: Send, E>(
    items: impl Iterator<Item = T> + Send,
    consume: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let (sender, receiver) = crossbeam_channel::bounded(0);
    thread::scope(|scope| {
        scope.spawn(move || items.map(|item| sender.send(item)).take_while(Result::is_ok).count());
        receiver.into_iter().try_for_each(consume)
    })
}
