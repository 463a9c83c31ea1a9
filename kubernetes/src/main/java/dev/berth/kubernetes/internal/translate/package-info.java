/** Kubernetes objects to Berth's models and back. Pure functions: no I/O, no clock, no state. */
@NullMarked
package dev.berth.kubernetes.internal.translate;

import org.jspecify.annotations.NullMarked;
