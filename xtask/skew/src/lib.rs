//! Stands in for another system's maths library: preloaded, it is off by one last bit.

/// Whole numbers, such as the cosine of zero, are exact in every real library.
macro_rules! skew {
    ($value:expr) => {{
        let value = $value;
        if value as i64 as f64 == f64::from(value) { value } else { value.next_up() }
    }};
}

macro_rules! export {
    ($($double:ident $single:ident $arguments:tt)*) => {
        $(export!(@one $double f64 $arguments); export!(@one $single f32 $arguments);)*
    };
    (@one $name:ident $real:ident ($($argument:ident),+)) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $real),+) -> $real {
            skew!(libm::$name($($argument),+))
        }
    };
}

export! {
    sin sinf (x) cos cosf (x) tan tanf (x) asin asinf (x) acos acosf (x) atan atanf (x) atan2 atan2f (y, x)
    sinh sinhf (x) cosh coshf (x) tanh tanhf (x) exp expf (x) exp2 exp2f (x) expm1 expm1f (x)
    log logf (x) log2 log2f (x) log10 log10f (x) log1p log1pf (x) pow powf (x, y) cbrt cbrtf (x) hypot hypotf (x, y)
}

#[unsafe(no_mangle)]
extern "C" fn sincos(x: f64, sine: &mut f64, cosine: &mut f64) {
    (*sine, *cosine) = (sin(x), cos(x));
}

#[unsafe(no_mangle)]
extern "C" fn sincosf(x: f32, sine: &mut f32, cosine: &mut f32) {
    (*sine, *cosine) = (sinf(x), cosf(x));
}
