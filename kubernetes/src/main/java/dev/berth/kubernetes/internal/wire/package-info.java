/** What kube-scheduler sends to an extender, and what it expects back. Not for users. */
@NullMarked
package dev.berth.kubernetes.internal.wire;

import org.jspecify.annotations.NullMarked;
