/** The HTTP routes: kube-scheduler's verbs and the status pages. */
@NullMarked
package dev.berth.kubernetes.internal.extender;

import org.jspecify.annotations.NullMarked;
