/**
 * Berth as a kube-scheduler extender. Start at {@link dev.berth.kubernetes.Extender}. Only this
 * package is API: those under {@code internal} may change in any release.
 */
@NullMarked
package dev.berth.kubernetes;

import org.jspecify.annotations.NullMarked;
