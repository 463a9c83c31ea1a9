/** Kubernetes' placement rules, and the counts of pods by domain that they rest on. */
@NullMarked
package dev.berth.core.internal.rules;

import org.jspecify.annotations.NullMarked;
