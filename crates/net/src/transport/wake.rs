use std::cell::RefCell;
use std::rc::Rc;

/// The page's wake-up call, which may be set after the listeners are.
#[derive(Clone, Default)]
pub(super) struct Wake(Rc<RefCell<Option<Callback>>>);

type Callback = Rc<dyn Fn()>;

impl Wake {
    pub(super) fn set(&self, wake: impl Fn() + 'static) {
        self.0.replace(Some(Rc::new(wake)));
    }

    /// The call may come back into the transport, so nothing may be borrowed during it.
    pub(super) fn call(&self) {
        let wake = self.0.borrow().clone();
        if let Some(wake) = wake {
            wake();
        }
    }
}
