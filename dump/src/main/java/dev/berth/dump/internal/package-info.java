/** Answers questions about a cluster from the files that kubectl saves, without reaching it. */
@NullMarked
package dev.berth.dump.internal;

import org.jspecify.annotations.NullMarked;
