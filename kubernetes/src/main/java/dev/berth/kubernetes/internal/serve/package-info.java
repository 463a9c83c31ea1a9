/** Watches and endpoints around one dispatcher. Not for users. */
@NullMarked
package dev.berth.kubernetes.internal.serve;

import org.jspecify.annotations.NullMarked;
