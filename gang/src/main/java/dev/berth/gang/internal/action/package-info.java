/** Collects the actions that a dispatch returns. */
@NullMarked
package dev.berth.gang.internal.action;

import org.jspecify.annotations.NullMarked;
