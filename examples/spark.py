"""Apply a saved snapshot to a Parquet data set on Spark, for a backfill too large for one machine.

    spark-submit examples/spark.py model.sieve reviews/ features/

Each worker needs termsieve installed. The output is that of `termsieve run --model`.
"""

import sys

from pyspark.sql import SparkSession, functions

import termsieve

model, source, target = sys.argv[1:]
spark = SparkSession.builder.appName("termsieve backfill").getOrCreate()
snapshot = termsieve.load(model)
shared = spark.sparkContext.broadcast(snapshot.to_bytes())
sieves = []  # One for each task, made where the task runs.


@functions.udf("map<string,double>", useArrow=False)
def features(text):
    if not sieves:
        sieves.append(termsieve.Sieve(model=termsieve.Snapshot.from_bytes(shared.value)))
    return sieves[0].transform_one(text or "")


added = {"features": features("text"), "termsieve_model": functions.lit(snapshot.version)}
spark.read.parquet(source).withColumns(added).drop("text").write.parquet(target)
spark.stop()
