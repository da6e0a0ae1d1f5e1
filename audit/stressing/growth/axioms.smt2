; Orders of magnitude along a sequence of instances. Each quantity is a pair: its value s, and its magnitude v,
; which is log |s| up to a bounded amount. So v > 0 if it diverges, v < 0 if it vanishes, and v means nothing if s = 0.
; Along a subsequence all comparisons settle, values form an ordered field, and magnitudes an ordered vector space
; over the rationals; linear arithmetic is sound for both. Where one magnitude exceeds every multiple of another, the
; axioms state only one such multiple.
(define-fun size ((x Real)) Real (ite (< x 0.0) (- x) x))
(define-fun alike ((x Real) (y Real)) Bool (and (= (< x 0.0) (< y 0.0)) (= (> x 0.0) (> y 0.0))))
(define-fun dwarfs ((v Real) (w Real)) Bool (>= (size v) (* 1000000.0 (size w))))

(define-fun quantity ((s Real) (v Real)) Bool (or (= s 0.0) (and
  (=> (> v 0.0) (> (size s) 1000000000000000000000000000000.0))
  (=> (< v 0.0) (< (size s) 0.000000000000000000000000000001)))))

(define-fun integer ((s Real) (v Real)) Bool (or (= s 0.0) (>= (size s) 1.0)))

(define-fun sum ((s Real) (v Real) (a Real) (va Real) (b Real) (vb Real)) Bool (and (= s (+ a b))
  (ite (or (= b 0.0) (and (distinct a 0.0) (> va vb))) (and (alike s a) (or (= s 0.0) (= v va)))
  (ite (or (= a 0.0) (> vb va)) (and (alike s b) (= v vb))
  (or (= s 0.0) (ite (alike a b) (= v va) (<= v va)))))))

(define-fun scaled ((s Real) (a Real) (b Real)) Bool (=> (and (> a 0.0) (> b 0.0))
  (alike (- s a) (- b 1.0))))

(define-fun product ((s Real) (v Real) (a Real) (va Real) (b Real) (vb Real)) Bool
  (ite (or (= a 0.0) (= b 0.0)) (= s 0.0)
  (and (= v (+ va vb)) (ite (alike a b) (> s 0.0) (< s 0.0)) (scaled s a b) (scaled s b a))))

; a to the power q ≠ 0, whose magnitude w is q times that of a. A negative a gives the sign `odd`, if that is not 0.
(define-fun power ((s Real) (v Real) (a Real) (w Real) (q Real) (odd Real)) Bool (and
  (=> (> a 0.0) (and (> s 0.0) (= v w) (alike (- s 1.0) (ite (> q 0.0) (- a 1.0) (- 1.0 a)))))
  (=> (and (= a 0.0) (> q 0.0)) (= s 0.0))
  (=> (and (< a 0.0) (distinct odd 0.0)) (and (alike s odd) (= v w)))))

; The largest magnitude of a logarithm that a soft order hides, and any multiple of it from 100 up.
(declare-const logs Real)
(declare-const hidden Real)
(assert (and (>= logs 0.0) (>= hidden (* 100.0 logs))))

; v exceeds every multiple of w, and so all that is hidden if w is as large as the logarithms.
(define-fun outgrows ((v Real) (w Real)) Bool (and (dwarfs v w)
  (=> (and (> logs 0.0) (>= (* 1000.0 (size w)) logs)) (dwarfs v hidden))))

; l = log x, and y = x - 1.
(define-fun logarithm ((l Real) (vl Real) (x Real) (vx Real) (y Real) (vy Real)) Bool (=> (> x 0.0) (and
  (alike l y) (<= l y)
  (ite (= vx 0.0) (or (= y 0.0) (= vl vy)) (and (> vl 0.0) (outgrows vx vl))))))

; If log x is of smaller order than log y, which diverges, then so are their magnitudes.
(define-fun logarithms ((l Real) (vl Real) (x Real) (vx Real) (m Real) (vm Real) (y Real) (vy Real)) Bool
  (=> (and (> x 0.0) (> y 0.0)) (and (alike (- x y) (- l m))
  (=> (and (distinct vx 0.0) (distinct vy 0.0)) (and (=> (< vl vm) (outgrows vy vx)) (=> (< vm vl) (outgrows vx vy)))))))
