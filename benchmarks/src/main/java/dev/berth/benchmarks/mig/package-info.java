/** How many MIG requests Berth refuses, beside first fit. */
@NullMarked
package dev.berth.benchmarks.mig;

import org.jspecify.annotations.NullMarked;
