/** Queues, jobs and cards as JSON and as a page. They are read in short turns of the lock. */
@NullMarked
package dev.berth.kubernetes.internal.status;

import org.jspecify.annotations.NullMarked;
