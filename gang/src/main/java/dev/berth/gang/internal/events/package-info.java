/** Applies what the host reports: submissions, facts and settings. */
@NullMarked
package dev.berth.gang.internal.events;

import org.jspecify.annotations.NullMarked;
