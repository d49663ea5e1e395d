//! A one-shot timer that calls a method.

use std::cell::Cell;
use std::time::Duration;

use crate::error::Failed;
use crate::event::{Base, OwnedEvent, What};
use crate::mem::{Method, Shared, Slot};

/// While it runs, it keeps the method's object alive. It allocates when it is first started.
#[derive(Default)]
pub struct Timer(Slot<Alarm>);

#[derive(Default)]
struct Alarm {
    event: OwnedEvent,
    /// Follows the event, so as to outlive it.
    base: Slot<Base>,
    action: Cell<Option<Method>>,
}

impl Timer {
    /// Calls `action` after `delay`, in place of any call that was still to come.
    pub fn start(
        &self,
        base: &Shared<Base>,
        delay: Duration,
        action: Method,
    ) -> Result<(), Failed> {
        let alarm = self.0.get().map_or_else(|| Shared::new(Alarm::default()), Ok)?;
        self.0.set(&alarm);
        alarm.event.bind(base, &alarm, -1, What::empty(), |alarm, _| {
            alarm.action.take().inspect(|action| action.call(()));
        });
        alarm.base.set(base);
        alarm.action.take();
        alarm.event.add(Some(delay.into()))?;
        alarm.action.set(Some(action));
        Ok(())
    }

    pub fn cancel(&self) {
        if let Some(alarm) = self.0.get() {
            alarm.event.delete();
            alarm.action.take();
        }
    }
}
