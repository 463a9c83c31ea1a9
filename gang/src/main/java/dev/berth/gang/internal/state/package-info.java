/** What the steps of a dispatch share: cluster, jobs, policy, budgets and time. */
@NullMarked
package dev.berth.gang.internal.state;

import org.jspecify.annotations.NullMarked;
