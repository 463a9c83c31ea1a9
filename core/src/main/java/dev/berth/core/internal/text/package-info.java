/** Helpers for the messages of every module. */
@NullMarked
package dev.berth.core.internal.text;

import org.jspecify.annotations.NullMarked;
