//! The portable functions that Rust's rules use too.

use lockstep3d::math;
use wasm_bindgen::prelude::*;

macro_rules! export {
    ($($name:ident($($argument:ident),+) as $exported:ident;)*) => {$(
        #[wasm_bindgen]
        pub fn $exported($($argument: f64),+) -> f64 {
            math::$name($($argument),+)
        }
    )*};
}

// Under its own name, each would take the place of the C library's function.
export! {
    sin(x) as math_sin;
    cos(x) as math_cos;
    tan(x) as math_tan;
    asin(x) as math_asin;
    acos(x) as math_acos;
    atan(x) as math_atan;
    atan2(y, x) as math_atan2;
    tanh(x) as math_tanh;
    exp(x) as math_exp;
    ln(x) as math_log;
    log2(x) as math_log2;
    pow(base, exponent) as math_pow;
    cbrt(x) as math_cbrt;
    hypot(x, y) as math_hypot;
}
