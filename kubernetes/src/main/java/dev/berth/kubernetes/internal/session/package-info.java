/** Leadership, watches and threads, and the loop that drives {@code sync} and {@code effects}. */
@NullMarked
package dev.berth.kubernetes.internal.session;

import org.jspecify.annotations.NullMarked;
