/** What events cost on a full, shared cluster with a backlog of unlike jobs. */
@NullMarked
package dev.berth.benchmarks.busy;

import org.jspecify.annotations.NullMarked;
