"""Seeds for the command's lists and steps."""


def command():
    return [
        b'a.nii\r\n\r\n"b b.nii"',
        b'\xef\xbb\xbfsep=;\nid;Input\n"x;""y""\nz";a.nii\n;\n',
        b"input\twarp\ra.nii\ta.tfm",
        b"input,warp\na.nii , a.tfm\n",
        b'resample --like \'a b.nii\' --transform "c\\"d" e\\ f',
    ]


TARGETS = (command,)
