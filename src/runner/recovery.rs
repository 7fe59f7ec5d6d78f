//! What becomes of a run that the engine has given up on: it starts afresh, or it is stopped.

use std::{rc::Rc, time::Instant};

use super::{
    Plugin, Runner,
    plugin::{Active, Outcome, Transition},
    policy::StandIn,
};
use crate::{
    base::tasks,
    cordis::Owner,
    engine::{Fault, Verdict},
};

impl Runner {
    /// Waits for the engine's verdict on a run, for as long as that lasts.
    pub(super) fn watch_for_verdict(&'static self, plugin: &Rc<Plugin>, active: &Rc<Active>) {
        let plugin = plugin.clone();
        let account = active.run.owner().account.clone();
        let ending = active.run.ending();
        let active = Rc::downgrade(active);
        tasks::spawn(async move {
            let Some(Verdict { fault, may_restart }) = tasks::unless(ending, account.verdict.wait()).await else {
                return;
            };
            let Some(active) = active.upgrade().filter(|active| plugin.is_active(active)) else { return };
            self.cover_dependent_policies(&active);
            // An update that is under way has a successor already.
            if may_restart && plugin.state().transition.is_none() {
                self.restart(&plugin, active, &fault).await;
            } else {
                self.stop_for(&plugin, &active, fault);
            }
        });
    }

    /// Resolves when no run is starting afresh, or at `deadline`. Without a plugin, all are meant.
    pub async fn restarted(&self, plugin_id: Option<&str>, deadline: Instant) {
        let is_meant = |id: &str| plugin_id.is_none_or(|wanted| wanted == id);
        let restarts =
            Vec::from_iter(self.restarts.borrow().iter().filter(|(id, _)| is_meant(id)).map(|(_, done)| done.clone()));
        for done in restarts {
            tasks::before(deadline, done.wait()).await;
        }
    }

    fn stop_for(&'static self, plugin: &Rc<Plugin>, active: &Active, fault: Fault) {
        active.run.owner().report("the host has stopped the plugin", &fault);
        tracing::warn!(plugin = &*plugin.id, cause = ?fault.cause, "stopped for a fault");
        {
            let state = &mut *plugin.state.borrow_mut();
            state.stand_in = StandIn::of(active);
            if state.transition.is_none() {
                state.latest = Some((active.attempt.clone(), Outcome::Failed(fault)));
            }
        }
        self.retire(plugin);
        self.cordis.bump_revision();
    }

    /// Under the same ids, which the client may be holding.
    async fn restart(&'static self, plugin: &Rc<Plugin>, old: Rc<Active>, fault: &Fault) {
        let old_owner = old.run.owner();
        old_owner.report("the plugin could not be interrupted, so it starts afresh and its variables are lost", fault);
        tracing::warn!(plugin = &*plugin.id, cause = ?fault.cause, "abandoned, and starting afresh");
        let owner =
            Owner::new(old_owner.run_id.clone(), plugin.journal.clone(), old_owner.account.successor(), old_owner.kind);
        let attempt = old.attempt.clone();
        let transition = Transition::default();
        {
            let state = &mut *plugin.state.borrow_mut();
            // It stays if the new start fails.
            state.stand_in = StandIn::of(&old);
            state.transition = Some(transition.clone());
        }
        self.restarts.borrow_mut().insert(plugin.id.clone(), transition.done.clone());
        self.retire(plugin);
        drop(old);

        let deadline = Instant::now() + self.cordis.config.call_timeout;
        _ = self.carry_out(plugin.clone(), attempt, owner, transition, deadline).await;
        self.restarts.borrow_mut().remove(&plugin.id);
    }
}
