//! What safe code can do with a base that has gone, or with the wrong one.

#![forbid(unsafe_code)]

use std::time::Duration;

use super::{Base, Config, Counted, Deferred, Finalizers, OwnedEvent, What};
use crate::mem::Shared;

#[derive(Default)]
struct Owner {
    event: OwnedEvent,
    call: Deferred,
}

fn new_base() -> Shared<Base> {
    Base::new(&Config::default()).unwrap()
}

#[test]
fn an_event_that_outlasts_its_base_is_idle_and_cannot_be_added() {
    let (base, owner) = (new_base(), Shared::new(Owner::default()).unwrap());
    let soon = Some(Duration::from_secs(1).into());
    owner.event.bind(&base, &owner, -1, What::empty(), |_, _| {});
    assert!(owner.event.add(soon).is_ok());
    base.close(Finalizers::Run);
    assert!(owner.event.add(soon).is_err());
    drop(base);
    assert_eq!(owner.event.pending(What::all()), What::empty());
}

#[test]
fn a_base_that_is_dropped_without_closing_keeps_its_events() {
    let owner = Shared::new(Owner::default()).unwrap();
    owner.event.bind(&new_base(), &owner, -1, What::empty(), |_, _| {});
    owner.event.activate(What::READ);
    assert_eq!(owner.event.pending(What::all()), What::READ);
}

#[test]
fn a_deferred_call_is_only_ever_in_the_queue_of_a_live_base() {
    let (base, other, owner) = (new_base(), new_base(), Shared::new(Owner::default()).unwrap());
    assert!(owner.call.schedule(&base, 0, &owner, |_: &Shared<Owner>| {}));
    owner.call.cancel(&other);
    assert!(owner.call.is_queued() && base.count(Counted::ACTIVE) == 1);
    base.close(Finalizers::Run);
    assert!(!owner.call.schedule(&base, 0, &owner, |_: &Shared<Owner>| {}));
    other.close(Finalizers::Run);
}
