/** Berth as a kube-scheduler extender. Start at {@link dev.berth.kubernetes.Extender}. */
@NullMarked
package dev.berth.kubernetes;

import org.jspecify.annotations.NullMarked;
