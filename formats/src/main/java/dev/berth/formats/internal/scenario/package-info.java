/** Scenario and policy files. The files are promised to users; these types are not. */
@NullMarked
package dev.berth.formats.internal.scenario;

import org.jspecify.annotations.NullMarked;
