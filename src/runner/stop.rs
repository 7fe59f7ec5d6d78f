//! Ending runs: at a client's wish, and at the host's exit.

use std::rc::Rc;

use super::{
    Plugin, Runner,
    plugin::{Attempt, Outcome},
};
use crate::{base::tasks, engine::Value, services::process};

impl Runner {
    /// Ends the active run and cancels any start, at once. The future gives whether there was either, once they have
    /// cleaned up.
    pub fn stop(&'static self, plugin: &Rc<Plugin>) -> impl Future<Output = bool> + use<> {
        let transition = plugin.state.borrow_mut().transition.take();
        let stand_in = plugin.state.borrow_mut().stand_in.take();
        let was_running = transition.is_some() || stand_in.is_some() || plugin.active().is_some();
        if let Some(transition) = transition {
            transition.cancelled.set(());
            plugin.state.borrow_mut().ending.push(transition.done);
        }
        if was_running {
            plugin.state.borrow_mut().latest.iter_mut().for_each(|(_, outcome)| *outcome = Outcome::Stopped);
            self.retire(plugin);
            self.cordis.bump_revision();
        }
        let ended = plugin.ended();
        async move {
            ended.await;
            was_running
        }
    }

    /// Stops a session's plugin and forgets it. Gives whether it was running.
    pub async fn undefine(&'static self, plugin: &Rc<Plugin>) -> Result<bool, String> {
        plugin.check_editable("cordis_undefine with forget: true")?;
        Ok(self.forget(plugin).await)
    }

    /// Like [`stop`](Self::stop), for good.
    pub fn forget(&'static self, plugin: &Rc<Plugin>) -> impl Future<Output = bool> + use<> {
        if plugin.is_installed() {
            self.installed.borrow_mut().retain(|other| !Rc::ptr_eq(other, plugin));
        } else if self.is_known(plugin) {
            self.plugins.borrow_mut().shift_remove(&plugin.id);
        }
        self.cordis.bump_revision();
        self.stop(plugin)
    }

    /// Stops every plugin, newest first, and waits for what they have still to write.
    pub async fn shut_down(&'static self) {
        let plugins = [self.installed.take(), self.plugins(None)].concat();
        for stopping in Vec::from_iter(plugins.iter().rev().map(|plugin| self.stop(plugin))) {
            stopping.await;
        }
        self.services.settings.flush().await;
        process::kill_all();
    }

    /// Takes the active run out of service now, and cleans it up in the background.
    pub(super) fn retire(&'static self, plugin: &Rc<Plugin>) {
        let Some(active) = plugin.state.borrow_mut().active.take() else { return };
        let retired = plugin.clone();
        let ending = tasks::start_shared(async move {
            active.run.end().await;
            tracing::info!(plugin = &*retired.id, run = &*active.attempt.run_id, "stopped");
            if !retired.is_installed() {
                self.cordis.events.emit("cordis/dynamic-retract", || Ok(vec![active.attempt.view(&retired)]));
            }
        });
        plugin.state.borrow_mut().ending.push(ending);
    }
}

impl Attempt {
    /// The ids, for an event.
    pub(super) fn view(&self, plugin: &Plugin) -> Value {
        Value::object()
            .with("pluginId", &*plugin.id)
            .with("packageId", &*self.package.id)
            .with("pluginRunId", &*self.run_id)
    }
}
