/** Calls to the API server. Not for users. */
@NullMarked
package dev.berth.kubernetes.internal.api;

import org.jspecify.annotations.NullMarked;
