//! A child's process group, which outlives its leader for as long as any descendant stays in it.

use std::{
    cell::{Cell, RefCell},
    fs,
    rc::Rc,
    time::{Duration, Instant},
};

use futures_lite::FutureExt;

use crate::{
    base::tasks::{self, Latch},
    cordis::Owner,
    engine::{JsResult, Throw},
    os::process,
};

/// Each group takes a few descriptors, and the host must have some left for its own files.
const MAX_GROUPS: usize = 128;
const MAX_OF_ONE_RUN: usize = 64;

const FIRST_LOOK: Duration = Duration::from_millis(5);
const SLOWEST_LOOK: Duration = Duration::from_millis(500);

thread_local! {
    static LIVE: RefCell<Vec<Rc<Group>>> = const { RefCell::new(Vec::new()) };
}

pub struct Group {
    pub id: libc::pid_t,
    owner: Rc<Owner>,
    grace: Duration,
    /// Set once SIGTERM has been sent.
    pub terminating: Latch,
    killed: Cell<bool>,
    /// Once it is set the id may be another's, and is never signalled again.
    pub gone: Latch,
}

/// For the host's exit.
pub fn kill_all() {
    LIVE.take().iter().for_each(|group| _ = group.signal(libc::SIGKILL));
}

impl Group {
    pub fn check_room(owner: &Rc<Owner>) -> JsResult<()> {
        let all = LIVE.with_borrow(Vec::len);
        let own = LIVE.with_borrow(|live| live.iter().filter(|group| Rc::ptr_eq(&group.owner, owner)).count());
        if all >= MAX_GROUPS || own >= MAX_OF_ONE_RUN {
            return Err(Throw::range_error(format!(
                "a plugin may run {MAX_OF_ONE_RUN} processes at once, and the host {MAX_GROUPS}"
            )));
        }
        Ok(())
    }

    pub fn new(id: libc::pid_t, owner: Rc<Owner>, grace: Duration) -> Rc<Self> {
        let group = Rc::new(Self {
            id,
            owner,
            grace,
            terminating: Latch::default(),
            killed: false.into(),
            gone: Latch::default(),
        });
        LIVE.with_borrow_mut(|live| live.push(group.clone()));
        group
    }

    /// SIGTERM now, and SIGKILL after the grace period. Repeating it does nothing.
    pub fn terminate(self: &Rc<Self>) {
        if self.terminating.is_set() {
            return;
        }
        self.signal(libc::SIGTERM);
        self.terminating.set(());
        let group = self.clone();
        tasks::spawn(async move {
            tasks::before(Instant::now() + group.grace, group.gone.wait()).await;
            group.killed.set(group.signal(libc::SIGKILL));
        });
    }

    /// Gives whether the group had a member. The two signals that ask for an end also terminate it.
    pub fn send(self: &Rc<Self>, signal: libc::c_int) -> bool {
        let is_first_request = signal == libc::SIGTERM && !self.terminating.is_set();
        let has_member = self.signal(if is_first_request { 0 } else { signal });
        if matches!(signal, libc::SIGTERM | libc::SIGKILL) {
            self.terminate();
        }
        has_member
    }

    /// Resolves when the child's stdin is to be closed. iSH cannot end a process that is blocked on a pipe, even with
    /// SIGKILL. The signal comes first, so that the child does not take a cut-off input for a whole one.
    pub async fn input_ended(&self) {
        self.terminating.wait().or(self.gone.wait()).await;
    }

    pub fn takes_input(&self) -> bool {
        !self.terminating.is_set() && !self.gone.is_set()
    }

    /// To be called when the leader has been reaped. Nothing tells of the end of the other members, so this looks.
    pub async fn outlast_members(self: &Rc<Self>) {
        let mut pause = FIRST_LOOK;
        while self.has_members() {
            let was_terminating = self.terminating.is_set();
            let news =
                async { if was_terminating { std::future::pending().await } else { self.terminating.wait().await } };
            pause = match tasks::before(Instant::now() + pause, news).await {
                Some(()) => FIRST_LOOK,
                None => SLOWEST_LOOK.min(pause * 2),
            };
        }
        self.forget();
    }

    /// To be asked once the leader has been reaped.
    pub(super) fn has_members(&self) -> bool {
        self.signal(0) && !self.killed.get() && self.has_more_than_zombies()
    }

    pub(super) fn forget(self: &Rc<Self>) {
        self.gone.set(());
        LIVE.with_borrow_mut(|live| live.retain(|other| !Rc::ptr_eq(other, self)));
    }

    /// Gives whether the group still has a member.
    fn signal(&self, signal: libc::c_int) -> bool {
        !self.gone.is_set() && process::signal_group(self.id, signal)
    }

    /// An orphan stays a zombie, and so in its group, where no init process reaps it.
    fn has_more_than_zombies(&self) -> bool {
        let is_running_member = |stat: String| {
            let fields = Vec::from_iter(stat.rsplit_once(") ").map_or("", |(_, rest)| rest).split(' ').take(3));
            matches!(fields[..], [state, _, group] if state != "Z" && group.parse() == Ok(self.id))
        };
        let Ok(processes) = fs::read_dir("/proc") else { return true };
        processes
            .flatten()
            .filter_map(|process| fs::read_to_string(process.path().join("stat")).ok())
            .any(is_running_member)
    }
}
