/** Answers "what if" by running the real code and rolling it back. */
@NullMarked
package dev.berth.gang.internal.forecast;

import org.jspecify.annotations.NullMarked;
