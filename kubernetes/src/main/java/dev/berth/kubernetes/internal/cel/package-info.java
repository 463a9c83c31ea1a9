/** The CEL expressions that select devices, with the functions that Kubernetes adds. */
@NullMarked
package dev.berth.kubernetes.internal.cel;

import org.jspecify.annotations.NullMarked;
