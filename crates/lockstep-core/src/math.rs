//! Functions that do not call the platform's maths library, whose last bits differ between systems.
//!
//! `f64::sin` and its kin call the system's maths library, whose last bit differs from one system
//! to the next. Arithmetic, `sqrt`, `abs`, `floor`, `ceil` and `round` are exact everywhere.

macro_rules! portable {
    ($($(#[$meta:meta])* $name:ident($($argument:ident),+) = $libm:ident;)*) => {$(
        $(#[$meta])*
        pub fn $name($($argument: f64),+) -> f64 {
            libm::$libm($($argument),+)
        }
    )*};
}

portable! {
    /// The sine.
    sin(radians) = sin;
    /// The cosine.
    cos(radians) = cos;
    /// The tangent.
    tan(radians) = tan;
    /// The arcsine, in radians.
    asin(x) = asin;
    /// The arccosine, in radians.
    acos(x) = acos;
    /// The arctangent, in radians.
    atan(x) = atan;
    /// The angle of the point (x, y), in radians.
    atan2(y, x) = atan2;
    /// The hyperbolic tangent.
    tanh(x) = tanh;
    /// e to the power of `x`.
    exp(x) = exp;
    /// The natural logarithm.
    ln(x) = log;
    /// The logarithm to base 2.
    log2(x) = log2;
    /// `base` to the power of `exponent`.
    pow(base, exponent) = pow;
    /// The cube root.
    cbrt(x) = cbrt;
    /// The length of (x, y).
    hypot(x, y) = hypot;
}
