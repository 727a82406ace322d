;; Input for optimiser-profile.toml: a call to inline, and copies and constants to remove.
(module
  (func $gcd (param $a i32) (param $b i32) (result i32)
    (local $rest i32)
    (block $done
      (loop $next
        (br_if $done (i32.eqz (local.get $b)))
        (local.set $rest (i32.rem_u (local.get $a) (local.get $b)))
        (local.set $a (local.get $b))
        (local.set $b (local.get $rest))
        (br $next)))
    (local.get $a))
  (func (export "lcm") (param $a i32) (param $b i32) (result i32)
    (local $divisor i32)
    (local.set $divisor (call $gcd (local.get $a) (local.get $b)))
    (i32.mul
      (i32.div_u (local.get $a) (local.get $divisor))
      (i32.mul (local.get $b) (i32.sub (i32.const 3) (i32.const 2))))))
