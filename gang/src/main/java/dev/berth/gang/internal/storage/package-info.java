/** The durable state: its text, the batches that keep it up to date, and restoring from it. */
@NullMarked
package dev.berth.gang.internal.storage;

import org.jspecify.annotations.NullMarked;
