/** JMH benchmarks, their workload, and the table of ratios between them. */
@NullMarked
package dev.berth.benchmarks;

import org.jspecify.annotations.NullMarked;
